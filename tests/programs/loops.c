/* Prints the trip count of each loop. Without a plugin: 10 10 4 10 3 10 200 3 9 7. */
#include <stdio.h>

static volatile int trip_count;
volatile int ten = 10;

static void print_trip_count(void) {
  printf("%d ", trip_count);
  trip_count = 0;
}

int main(void) {
  int n = ten, j = 0;
  for (int i = 0; i < 10; i++) trip_count++;
  print_trip_count();
  for (int i = 1; i <= n; i++) trip_count++;
  print_trip_count();
  for (long i = 0; i < n; i += 3) trip_count++;
  print_trip_count();
  for (int i = n; i > 0; i--) trip_count++;
  print_trip_count();
  do trip_count++; while (++j < 3);
  print_trip_count();
  for (unsigned i = 0; i != 10; i++) trip_count++;
  print_trip_count();
  for (unsigned char i = 0; i < 200; i++) trip_count++;
  print_trip_count();
  for (int i = 1; i < n; i *= 3) trip_count++;
  print_trip_count();
  for (int i = 0; i < n - 1; i++) trip_count++;
  print_trip_count();
  for (short i = 7; i > 0; i--) trip_count++;
  print_trip_count();
  return 0;
}
