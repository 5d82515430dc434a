from gayau.research.comparison import Comparison as Comparison
