from timespot.cli import main

main()
