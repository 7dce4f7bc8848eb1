# The table of scripts/measure-locks, from the JSON of `lprof locks` for each of its runs.

# A share of fewer lock samples than this says nothing, so that workload is left out of the means.
def enough: 20;

# Workloads whose threads make plain system calls that meet at one kernel object, and its name.
def known_locks: {
	"zoo.dup": "files_struct.file_lock",
	"zoo.futex": "futex_hash_bucket.lock",
	"zoo.shared-futex": "futex_hash_bucket.lock",
	"zoo.dentry": "dentry.d_lockref.lock",
	"zoo.eventfd": "eventfd_ctx.wqh.lock",
	"zoo.inode": "inode.i_rwsem",
	"zoo.position": "file.f_pos_lock",
	"zoo.tasklist": "tasklist_lock",
	"zoo.signal": "sighand_struct.siglock",
	"holder.spin-cloexec": "files_struct.file_lock",
	"holder.mutex": "pipe_inode_info.mutex",
	"holder.rwsem-write": "mm_struct.mmap_lock"
};

# By workload: who waits for the lock, who holds it, and how far down the list that may be.
def known_holders: {
	"holder.spin-cloexec": { waiter: "alloc_fd|close_fd", holder: "close_range", rank: 1 },
	"holder.spin-fork": { waiter: "alloc_fd|close_fd", holder: "^dup_fd", rank: 2 },
	"holder.mutex": { waiter: "pipe_ioctl", holder: "pipe_(read|write)", rank: 1 },
	"holder.rwsem-write": { waiter: "vm_mmap_pgoff|vm_munmap", holder: "mprotect", rank: 1 }
};

# A holder may want random numbers itself, to shuffle a new slab, but not for user space.
def decoy: "getrandom|get_random_bytes_user";

def total(f): map(f) | add // 0;
def percent($part; $whole): if $whole > 0 then 100 * $part / $whole else 0 end;
def shown: (. * 10 | round) / 10 | tostring;
def left($width): . + (" " * ($width - length) // "");
def right($width): (" " * ($width - length) // "") + .;
def row($title; $value; $target; $met):
	($title | left(58)) + ($value | right(20)) + ($target | right(10)) +
	(if $met then "  met" else "  MISSED" end);
def at_least($title; $value; $target):
	row($title; "\($value | shown)%"; ">= \($target)%"; $value >= $target);

def workload: .name | sub("\\.[0-9]+$"; "");
def named(prefix): map(select(.name | test("^(\(prefix))\\.")));

def by_workload:
	group_by(workload) | map({
		name: (.[0] | workload),
		samples: total(.lock_samples),
		named: percent(total(.named_samples); total(.lock_samples)),
		addressed: percent(total(.addressed_samples); total(.lock_samples)),
		locks: ([.[].locks[]] | group_by(.lockname) |
			map({ name: .[0].lockname, samples: total(.samples) }) | sort_by(-.samples)),
		reasons: ([.[].unnamed[]] | group_by(.reason) |
			map({ reason: .[0].reason, samples: total(.samples) }) | sort_by(-.samples))
	});

def workload_line:
	(.name | left(24)) + (.samples | tostring | right(7)) + ("\(.addressed | shown)%" | right(10)) +
	("\(.named | shown)%" | right(8)) + "  " + (if .samples > 0 then .locks[0].name else "" end) +
	(. as $all | [.reasons[:2][] | select(.samples >= $all.samples / 50) |
		"\n" + (" " * 51) + "\(percent(.samples; $all.samples) | round)%: \(.reason)"] | add // "");

def naming_figures:
	map(select(.samples >= enough)) as $counted |
	($counted | map(select(known_locks[.name]))) as $plain |
	($plain | min_by(.named)) as $worst |
	at_least("lock samples with an address"; percent(total(.addressed * .samples / 100); total(.samples)); 98),
	at_least("named, mean of \($counted | length) workloads";
		($counted | total(.named)) / ($counted | length); $named_target),
	at_least("named at one object, worst of \($plain | length) (\($worst.name))"; $worst.named; 90),
	($plain | map(select(known_locks[.name] as $lock | any(.locks[]; .name == $lock and .samples > 0))) |
		row("  of those, workloads that show the expected name"; "\(length) of \($plain | length)"; "all";
			length == ($plain | length)));

def lock_ending($member): [.locks[] | select(.lockname | endswith("." + $member))];
def held_samples($member): lock_ending($member) | total(.holders | map(select(.certain)) | total(.samples));

# The lock's own code also runs while the word is set, and those samples are its lock time.
def word_figures($member):
	(map({ key: .name, value: . }) | from_entries) as $runs |
	$runs["word.held.\($member)"] as $held |
	($held | held_samples($member)) as $found |
	($held.samples - ($held | lock_ending($member) | total(.samples))) as $true |
	($runs["word.free.\($member)"] | held_samples($member)) as $false |
	($runs["word.all.\($member)"] |
		.address as $address |
		(.locks | total(.hottest_instances | map(select(.address == $address)) | total(.samples))) as $right |
		(lock_ending($member) | total(.hottest_instances | map(select(.address != $address)) | total(.samples))) |
		row("\($member): samples with a wrong address"; "\(.) of \(. + $right)"; "0"; . == 0 and $right > 0)),
	row("\($member): holding samples found"; "\($found) of \($true)"; ">= 98%"; percent($found; $true) >= 98),
	row("\($member): samples falsely said to hold it"; "\($false) of \($found + $false)"; "< 1%";
		$found > 0 and percent($false; $found + $false) < 1);

# The lock is found by its waiter, so that a lock without a name counts too.
def contended($truth): first(.locks[] | select(any(.waiters[]; .symbol | test($truth.waiter)))) // { holders: [] };

def holder_figures:
	(group_by(workload)[] | (.[0] | workload) as $name | known_holders[$name] as $truth | select($truth) |
		length as $runs |
		map(select(contended($truth).holders[:$truth.rank] | any(.symbol | test($truth.holder)))) |
		row("\($name): true holder ranks first\(if $truth.rank > 1 then " or second" else "" end)";
			"\(length) of \($runs)"; ">= 90%"; length >= 0.9 * $runs)),
	(map(known_holders[workload] as $truth | select($truth) | contended($truth).holders[] |
			(select(.symbol | test(decoy)) // (.doing[] | select(.symbol | test(decoy)))).samples) |
		add // 0 | row("samples of the decoy that are blamed"; tostring; "0"; . == 0));

"workload           lock samples   address   named  first lock, and why some have no name",
(named("zoo|holder|real") | by_workload[] | workload_line),
"",
(named("zoo|holder") | by_workload | naming_figures),
(.[] | select(.name == "proper") |
	at_least("lock samples with an address, wrappers aside"; percent(.addressed_samples; .lock_samples); 98)),
(named("word") | word_figures("file_lock"), word_figures("mmap_lock")),
(named("holder") | holder_figures)
