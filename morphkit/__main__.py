from morphkit.cli import main

main()
