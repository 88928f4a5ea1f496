from ctxsieve.cli import main

main(prog_name="ctxsieve")
