"""The command line. Each module is imported only when one of its commands runs, as start-up time is most of `ls`."""
