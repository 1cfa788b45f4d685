from quasireport.cli import main

main()
