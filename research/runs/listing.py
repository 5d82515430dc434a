from gayau.research.runs.log import LoggedRun as LoggedRun
