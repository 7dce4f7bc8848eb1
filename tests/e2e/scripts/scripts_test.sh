# shellcheck shell=bash disable=SC2016 # the stand-ins expand their own variables

# Stand-ins for dpkg-query, apt-get and sudo, by which only jq is missing.
mock_package_tools() {
	mkdir mock
	printf '#!/bin/sh\n%s\n' '[ "$4" != jq ] && echo installed' >mock/dpkg-query
	printf '#!/bin/sh\n%s\n' 'echo "$*" >>~/apt.log; exit ${APT_STATUS:-0}' >mock/apt-get
	printf '#!/bin/sh\n%s\n' 'exec "$@"' >mock/sudo
	chmod +x mock/*
}
