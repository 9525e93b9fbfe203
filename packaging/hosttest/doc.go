// Package hosttest has the tests of `make test-host`. They install the .deb and change the system,
// so they need a build tag, and run only in the machine that it boots.
package hosttest
