/* Copies kernel memory into a map. It is attached to nothing: BPF_PROG_TEST_RUN runs it. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define CHUNK 4096

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, CHUNK);
	__uint(max_entries, 1);
} chunk SEC(".maps");

char licence[] SEC("license") = "Dual MIT/GPL";

/* The arguments are the address and the size. */
SEC("raw_tp")
int lprof_copy(struct bpf_raw_tracepoint_args *context)
{
	__u32 zero = 0;
	void *buffer = bpf_map_lookup_elem(&chunk, &zero);
	__u64 size = context->args[1];

	if (!buffer || size > CHUNK)
		return 1;
	return bpf_probe_read_kernel(buffer, size, (void *)context->args[0]) != 0;
}
