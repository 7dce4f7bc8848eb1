/* The kinds are told from the bits, since capstone 4 knows nothing newer than Armv8.0. */
#include "unwind/code/instruction_set.h"

#define WORD_SIZE 4

/* The first that matches counts. */
static const struct pattern {
	uint32_t mask, value;
	enum flow flow;
	enum wait_role wait;
	bool atomic, padding;
	const char *name; /* where capstone has none, or prints "hint" */
} patterns[] = {
	{ 0xfc000000, 0x94000000, FLOW_CALL },	 /* bl */
	{ 0xfc000000, 0x14000000, FLOW_JUMP },	 /* b */
	{ 0xff000010, 0x54000000, FLOW_BRANCH }, /* b.cond */
	{ 0x7c000000, 0x34000000, FLOW_BRANCH }, /* cbz, cbnz, tbz, tbnz */
	{ 0xffffffff, 0xd65f0bff, FLOW_STOP, .name = "retaa" },
	{ 0xffffffff, 0xd65f0fff, FLOW_STOP, .name = "retab" },
	{ 0xfeff0000, 0xd63f0000, FLOW_CALL }, /* blr, blraa */
	{ 0xfeff0000, 0xd61f0000, FLOW_JUMP }, /* br, braa */
	{ 0xffff0000, 0xd65f0000, FLOW_STOP }, /* ret */

	{ 0xffffffff, 0xd503201f, .padding = true }, /* nop */
	{ 0xffffffff, 0x00000000, FLOW_STOP, .padding = true },
	{ 0xffffffff, 0xd503203f, .wait = WAIT_PAUSE }, /* yield */
	{ 0xffffffff, 0xd503205f, .wait = WAIT_PAUSE }, /* wfe */
	{ 0xffffffff, 0xd503233f, .name = "paciasp" },
	{ 0xffffffff, 0xd503237f, .name = "pacibsp" },
	{ 0xffffffff, 0xd50323bf, .name = "autiasp" },
	{ 0xffffffff, 0xd50323ff, .name = "autibsp" },
	{ 0xffffffff, 0xd503241f, .name = "bti" },
	{ 0xffffffff, 0xd503245f, .name = "bti     c" },
	{ 0xffffffff, 0xd503249f, .name = "bti     j" },
	{ 0xffffffff, 0xd50324df, .name = "bti     jc" },

	{ 0x3fa07c00, 0x08a07c00, .wait = WAIT_EXCHANGE, .atomic = true }, /* cas */
	{ 0x3f800000, 0x08000000, .wait = WAIT_EXCHANGE, .atomic = true }, /* ldxr, stxr, casp */
	{ 0x3f20fc00, 0x38208000, .wait = WAIT_EXCHANGE, .atomic = true }, /* swp */
	{ 0x3f208c00, 0x38200000, .atomic = true }, /* ldadd, ldset, stadd and the like */

	{ 0x3fc00000, 0x39400000, .wait = WAIT_POLL }, /* ldr with a fixed offset */
	{ 0x3ffffc00, 0x08dffc00, .wait = WAIT_POLL }, /* ldar */
	{ 0x3ffffc00, 0x38bfc000, .wait = WAIT_POLL }, /* ldapr */
	{ 0x7f80001f, 0x7100001f, .wait = WAIT_TEST }, /* cmp with a constant */
	{ 0x7f00001f, 0x6b00001f, .wait = WAIT_TEST }, /* cmp */
	{ 0x7f80001f, 0x7200001f, .wait = WAIT_TEST }, /* tst */
	{ 0 },
};

static uint64_t branch_target(const cs_insn *insn)
{
	const cs_arm64 *detail = &insn->detail->arm64;
	const cs_arm64_op *last = detail->op_count ? &detail->operands[detail->op_count - 1] : NULL;

	return last && last->type == ARM64_OP_IMM ? last->imm : 0;
}

void arm64_describe(G_GNUC_UNUSED csh capstone, const cs_insn *insn, struct instruction *ret)
{
	const struct pattern *pattern = patterns;
	uint32_t word;

	ret->size = MIN(ret->size, WORD_SIZE);
	memcpy(&word, ret->bytes, WORD_SIZE);
	while ((word & pattern->mask) != pattern->value)
		pattern++;
	ret->flow = pattern->flow;
	ret->atomic = pattern->atomic;
	ret->padding = pattern->padding;
	/* A load into its own base register follows a list. */
	if (pattern->wait != WAIT_POLL || (word & 31) != (word >> 5 & 31))
		ret->wait = pattern->wait;

	if (pattern->name) {
		ret->decoded = true;
		g_strlcpy(ret->text, pattern->name, sizeof(ret->text));
	} else if (insn) {
		instruction_accept(ret, insn);
		if (ret->flow != FLOW_NEXT)
			ret->target = branch_target(insn);
	} else {
		g_snprintf(ret->text, sizeof(ret->text), ".inst   0x%08x", word);
	}
}
