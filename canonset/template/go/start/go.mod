module example.test/titles

go 1.21
