#include <criterion/criterion.h>

#include "symbols/kernel/stored_code.h"

Test(stored_code, gives_only_bytes_that_lie_within_one_function)
{
	g_autoptr(StoredCode) code = stored_code_create();

	cr_assert_null(stored_code_encode(code));
	stored_code_add(code, 0x1004, "efgh", 4);
	stored_code_add(code, 0x1000, "abcd", 4);

	g_autoptr(GBytes) bytes = stored_code_encode(code);
	g_autoptr(StoredCode) copy = stored_code_decode(bytes, NULL);
	g_autoptr(GBytes) cut = g_bytes_new_from_bytes(bytes, 0, g_bytes_get_size(bytes) - 5);

	cr_assert_arr_eq(stored_code_find(copy, 0x1005, 3), "fgh", 3);
	cr_assert_null(stored_code_find(copy, 0x1002, 3));
	cr_assert_null(stored_code_find(copy, 0x1008, 1));
	cr_assert_null(stored_code_find(copy, 0xfff, 1));
	cr_assert_null(stored_code_decode(cut, NULL));
}
