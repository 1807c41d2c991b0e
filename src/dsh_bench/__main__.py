from dsh_bench.cli import main

main()
