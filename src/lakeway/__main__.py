from lakeway.cli import main

main()
