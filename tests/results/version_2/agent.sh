#!/bin/sh
[ "$BENCH_CASE_ID" = slow ] && exec sleep 5
[ "$BENCH_CASE_ID" = crash ] && echo "out of cheese" >&2 && exit 9
[ "$BENCH_CASE_ID" = built ] && echo made > built.bin
[ "$MODE" = careful ] || [ "$BENCH_CASE_ID" = a ] || exit 0
touch done.txt
