# shellcheck shell=bash disable=SC2154
# Boots a guest and takes its results. QEMU exits with 0 after a kernel panic too, so a boot counts
# only if its console ends with the checksum of the archive that came out.

# Seconds for booting, and again for sending the results, on top of the command's own. Emulated
# CPUs share the host's, and each must be brought up.
lab_allowance() {
	echo $((100 + 10 * lab_cpus))
}

lab_qemu() {
	local kernel=$1 machine console cpu
	if [[ $lab_arch == amd64 ]]; then
		# A kernel that sees a hypervisor without paravirtual locks uses no queued spinlocks.
		# On a busy host the timer's self-test fails, and the kernel would panic.
		machine=pc console="ttyS0 no_timer_check" cpu=qemu64,-hypervisor
	else
		machine=virt,gic-version=max console="ttyAMA0 kpti=0" cpu=neoverse-n1
	fi
	[[ $lab_accel != kvm ]] || cpu=host

	# The results leave through virtio, or a serial port if the kernel has no driver for that.
	cd "$lab_scratch" && exec timeout --foreground -k 5 $((lab_timeout + 2 * $(lab_allowance))) \
		"qemu-system-$lab_machine" -nodefaults -display none -nic none -no-reboot \
		-machine "$machine" -accel "$lab_accel" -cpu "$cpu" -smp "$lab_cpus" -m "$lab_memory" \
		-kernel "$kernel/image" -initrd initramfs \
		-append "console=$console quiet oops=panic panic=-1 cryptomgr.notests$lab_append" \
		-serial file:console \
		-device virtio-serial-pci -device virtserialport,chardev=virtio \
		-chardev file,id=virtio,path=virtio.tar \
		-device pci-serial,chardev=serial -chardev file,id=serial,path=serial.tar
}

# Ends a QEMU whose kernel hangs while it boots.
lab_await_start() {
	local deadline=$((SECONDS + $(lab_allowance)))
	while kill -0 "$1" 2>/dev/null && ! grep -aq ^lab-start "$lab_scratch/console"; do
		((SECONDS < deadline)) || kill "$1"
		sleep 0.5
	done
}

# Leaves the guest's /out and /lab/result under $lab_scratch/guest, if the boot was sound.
lab_boot() {
	local qemu status=0 sum
	rm -rf "$lab_scratch/guest"
	mkdir "$lab_scratch/guest"
	: >"$lab_scratch/console"

	lab_qemu "$1" </dev/null &
	qemu=$!
	[[ -z $lab_verbose ]] || tail -f -n +1 --pid "$qemu" "$lab_scratch/console" >&2 &
	lab_await_start "$qemu"
	wait "$qemu" || status=$?
	wait
	((status != 1)) || lab_die "QEMU cannot start this guest; is the kernel an $lab_arch image?"

	sum=$(cat "$lab_scratch"/{virtio,serial}.tar | md5sum)
	grep -aq "^lab-end ${sum%% *}" "$lab_scratch/console" &&
		cat "$lab_scratch"/{virtio,serial}.tar | tar -xm --no-same-owner -C "$lab_scratch/guest"
}

lab_failure_reason() {
	grep -aE -m 1 'Oops|int3|BUG|Kernel panic' "$lab_scratch/console" | tr -cd '[:print:]' ||
		echo "no whole result came out"
}

# lab_run KERNEL_FOLDER OUT COMMAND...: what COMMAND leaves in /out is copied to OUT, if one is named.
lab_run() {
	local kernel=$1 out=$2 result=$lab_scratch/guest/lab/result attempt=1
	lab_pack "$kernel" "${@:3}"
	until lab_boot "$kernel"; do
		lab_say "boot $attempt of $lab_attempts failed: $(lab_failure_reason)"
		if ((attempt++ == lab_attempts)); then
			tail -n 30 "$lab_scratch/console" | tr -cd '[:print:]\n' >&2
			lab_die "giving up; those were the console's last lines"
		fi
	done

	if [[ $out ]]; then
		mkdir -p "$out" && cp -RPT "$lab_scratch/guest/out" "$out" || exit "$LAB_FAILED"
	elif [[ $(ls -A "$lab_scratch/guest/out") ]]; then
		lab_say "the files in /out were not kept; -o FOLDER keeps them"
	fi
	cat "$result/stdout"
	cat "$result/stderr" >&2
	if [[ -e $result/late ]]; then
		lab_say "the command was stopped after $lab_timeout seconds; --timeout allows more"
		return 124
	fi
	return "$(<"$result/status")"
}
