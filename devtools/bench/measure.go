//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"dsh-retry-five/fixtures"
)

// A subject is a command to time. undo, which is not timed, runs after it.
type subject struct {
	name    string
	runs    int
	command []string
	undo    []string
	// tree adds up the memory of all its processes. Otherwise the largest counts.
	tree bool
	// remark, if set, checks what the command printed, and sums it up.
	remark func(output string) (string, error)

	wall, cpu []time.Duration
	peak      int64 // bytes
	said      string
}

// compare measures the subjects, and prints them with their ratios to the first.
// They take turns, so that a slow moment hits them all alike.
func compare(title string, subjects []*subject) error {
	for round := range max(*runs, *asarRuns) {
		for _, s := range subjects {
			if round < s.runs {
				if err := s.measure(); err != nil {
					return fmt.Errorf("%s: %w", s.name, err)
				}
			}
		}
	}
	fmt.Printf("%s\n%-22s%5s%10s%17s%8s%11s%10s\n", title, "", "runs", "median", "range", "ratio", "processor", "peak")
	for _, s := range subjects {
		if s.runs > 0 {
			span := fmt.Sprintf("%d-%d ms", slices.Min(s.wall).Milliseconds(), slices.Max(s.wall).Milliseconds())
			fmt.Printf("%-22s%5d%7d ms%17s%7.2fx%8d ms%6d MiB  %s\n", s.name, s.runs, median(s.wall).Milliseconds(), span,
				float64(median(s.wall))/float64(median(subjects[0].wall)), median(s.cpu).Milliseconds(), s.peak>>20, s.said)
		}
	}
	return nil
}

func median[T ~int64 | ~float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// measure runs the command once, with nothing waiting to be written.
func (s *subject) measure() error {
	syscall.Sync()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	peak := func() (int64, error) { return cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10, nil }
	if s.tree {
		peak = watchMemory(cmd.Process.Pid)
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%w\n%s%s", err, &stdout, &stderr)
	}
	s.wall = append(s.wall, time.Since(start))
	s.cpu = append(s.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	used, err := peak()
	s.peak = max(s.peak, used)
	if err == nil && s.remark != nil {
		s.said, err = s.remark(stdout.String())
	}
	if err == nil && s.undo != nil {
		_, err = fixtures.Run(exec.Command(s.undo[0], s.undo[1:]...))
	}
	return err
}
