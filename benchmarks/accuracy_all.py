"""Every table of docs/accuracy.md that needs no encoder, with each message examined once.

python -m benchmarks.accuracy_all [the options of benchmarks.accuracy]
"""

from benchmarks import accuracy, accuracy_joined, first_day

if __name__ == "__main__":
    for benchmark in (first_day, accuracy_joined, accuracy):
        benchmark.main()
        print()
