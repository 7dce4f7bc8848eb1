# shellcheck shell=bash

# As with make O=out: the sources are named by their whole paths, from another folder.
build_like_a_kernel() {
	mkdir -p lib/linux/{net/core,include/linux} out
	echo 'typedef long counter;' >lib/linux/include/linux/types.h
	printf '%s\n' '#include <linux/types.h>' \
		'int main(void) { for (volatile counter i = 0; i < 50000000; i++); }' >lib/linux/net/core/sock.c
	(cd out && cc -g -I "$OLDPWD/lib/linux/include" -o prog "$OLDPWD/lib/linux/net/core/sock.c")
}
