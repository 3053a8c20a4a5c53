from bayesd.cli import main

main()
