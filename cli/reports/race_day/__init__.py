from gayau.cli.reports import predict as predict
