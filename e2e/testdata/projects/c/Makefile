test: total
	./total

total: total.c
	$(CC) -Wall -pthread -o $@ $<

.PHONY: test
