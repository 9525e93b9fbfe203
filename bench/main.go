// Bench measures the handoff binary beside its peers, in one run. See docs/performance.md.
//
//	go run ./bench BINARY [NAME...]
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/internal/testbed"
)

// patience turns a hang into an error.
const patience = 15 * time.Minute

type benchmark struct {
	name string
	run  func(context.Context, *testbed.Bed) error
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: bench BINARY [NAME...]")
	}
	binary, err := filepath.Abs(args[0])
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	all := []benchmark{{"verdict", verdict}, {"suite", suite}, {"intake", intake}, {"scale", scale}, {"costs", costs}}
	for _, name := range args[1:] {
		if !slices.ContainsFunc(all, func(b benchmark) bool { return b.name == name }) {
			return fmt.Errorf("there is no benchmark %q", name)
		}
	}
	for _, b := range all {
		if len(args) == 1 || slices.Contains(args[1:], b.name) {
			fmt.Printf("\n%s\n", b.name)
			if failure := b.runAlone(ctx, binary); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", b.name, failure))
			}
		}
	}
	return err
}

func (b benchmark) runAlone(ctx context.Context, binary string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	dir, err := os.MkdirTemp("", "handoff-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	bed, err := testbed.New(binary, dir)
	if err != nil {
		return err
	}
	defer bed.Close()
	return b.run(ctx, bed)
}
