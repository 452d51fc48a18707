from spbench._cli.main import main

main()
