from gayau.data.rules.spellings import load_spellings

ENGLISH = load_spellings("hong-kong").people  # SHIM
