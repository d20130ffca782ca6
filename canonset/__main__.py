from canonset.cli import main

main()
