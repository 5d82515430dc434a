from gayau.cli.main import main

main()
