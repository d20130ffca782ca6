module example.test/logs

go 1.21
