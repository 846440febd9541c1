from swarmstudio.cli import main

main()
