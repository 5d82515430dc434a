"""Race data: the tables, the store, the readers, the fetcher and the simulator."""
