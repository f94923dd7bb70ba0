"""What the user should know while a job runs. The command line prints it."""

import logging


def tell(*notes: str) -> None:
    for note in notes:
        logging.getLogger("featsieve").info(note)
