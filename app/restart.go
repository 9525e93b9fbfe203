package app

import (
	"errors"

	"github.com/handoff-gate/handoff/internal/sandbox"
)

// A passingError came from the database or from a server that was already running.
type passingError struct{ error }

func (e passingError) Unwrap() error { return e.error }

// mayPass marks an error that a restart may mend. That of a missing sandbox stays as it is.
func mayPass(err error) error {
	if _, noSandbox := errors.AsType[sandbox.UnavailableError](err); err == nil || noSandbox {
		return err
	}
	return passingError{err}
}

// WorthRestarting reports whether an error of New, NewWorker or Serve may go away by itself, as when the database
// is down. Any other needs the operator: a wrong setting, a refused key, or a host that cannot run the sandbox.
func WorthRestarting(err error) bool {
	_, passing := errors.AsType[passingError](err)
	return passing
}
