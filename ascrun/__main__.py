from ascrun.cli.main import main

main()
