import sys

from subconscious import background

if __name__ == "__main__":
    try:
        from subconscious.cli.main import main

        main()
    except ModuleNotFoundError as error:
        sys.exit(background.missing_library(error))
