from factkit.cli import main

main()
