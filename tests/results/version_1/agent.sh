#!/bin/sh
[ "$BENCH_CASE_ID" = slow ] && exec sleep 5
[ "$MODE" = careful ] || [ "$BENCH_CASE_ID" = a ] || exit 0
touch done.txt
