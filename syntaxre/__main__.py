from syntaxre.cli.main import main

main()
