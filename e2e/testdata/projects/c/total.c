#include <pthread.h>
#include <stdio.h>

static void *sum(void *total) {
	for (int n = 1; n <= 100; n++)
		*(int *)total += n;
	return NULL;
}

int main(void) {
	int total = 0;
	pthread_t thread;
	if (pthread_create(&thread, NULL, sum, &total) || pthread_join(thread, NULL))
		return 1;
	printf("total %d\n", total);
	return 0;
}
