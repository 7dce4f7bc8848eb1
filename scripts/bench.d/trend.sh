# A trend of 20 sets of 5 runs, beside a report of each of those files in turn.

# The sets are copies of each other, which are as much work to read as recordings of their own.
lprof record -q -g --depth 2 --repeat 5 --work '([0-9]+) operations' -o set-1 -- locks all -d 0.2 >&2
for set in {2..20}; do
	cp -r set-1 "set-$set"
done

enter trend lprof trend set-{1..20}
# shellcheck disable=SC2016 # the inner shell expands it
enter 'one by one' bash -c 'for file in set-*/*.data; do lprof report --lock-parent --locks all -i "$file"; done'
race
speedup 'trend of 20 sets of 5 runs, against a report of each file' trend 'one by one' 1
figure '  its peak memory' "${peak[trend]}" MiB
