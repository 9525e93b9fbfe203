//go:build cgo && !race && !msan && !asan

//go:debug netdns=go

// Where a C compiler is installed, `go install` links net and os/user against libc, and no
// source file can turn cgo off. This one links libc statically instead.
// Where there is no static libc (Fedora has it in glibc-static), build with CGO_ENABLED=0.

package main

/*
#cgo LDFLAGS: -static

#include <errno.h>
#include <grp.h>
#include <netdb.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

// glibc's own lookups load shared libraries even in a static program.
// These read /etc/passwd and /etc/group, as Go does without cgo.
#ifdef __GLIBC__

#define LOOKUP(name, Key, Entry, path, next, matches) \
	int name(Key key, struct Entry *entry, char *buffer, size_t size, struct Entry **found) { \
		FILE *file = fopen(path, "re"); \
		int err = file ? 0 : errno; \
		while (!err && !(err = next(file, entry, buffer, size, found)) && !(matches)) {} \
		if (file) fclose(file); \
		if (err) *found = NULL; \
		return err == ENOENT ? 0 : err; \
	}

LOOKUP(getpwuid_r, uid_t, passwd, "/etc/passwd", fgetpwent_r, entry->pw_uid == key)
LOOKUP(getpwnam_r, const char *, passwd, "/etc/passwd", fgetpwent_r, !strcmp(entry->pw_name, key))
LOOKUP(getgrgid_r, gid_t, group, "/etc/group", fgetgrent_r, entry->gr_gid == key)
LOOKUP(getgrnam_r, const char *, group, "/etc/group", fgetgrent_r, !strcmp(entry->gr_name, key))

// These two only fail. We list no user's groups, and netdns=go resolves names.
int getgrouplist(const char *user, gid_t group, gid_t *groups, int *count) { return -1; }
int getaddrinfo(const char *host, const char *port, const struct addrinfo *hints, struct addrinfo **found) { return EAI_FAIL; }
void freeaddrinfo(struct addrinfo *found) {}

#endif
*/
import "C"
