// Command dsh-retry-five patches a DSH Desktop install so that every upstream
// failure is retried at most five times. Run it with no arguments for help.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// The exit codes.
const (
	exitOK         = 0
	exitRefused    = 1
	exitUsage      = 2
	exitNotPatched = 3
)

// version is stamped by the release build.
var version string

type command struct {
	// flags are those that it takes beside the common ones.
	flags []string
	run   func(context.Context, *invocation) (*patcher.Report, error)
	// print writes the report for people, after run has succeeded.
	print func(*printer, *invocation, *patcher.Report)
}

var commands = map[string]command{
	"apply": {
		flags: []string{"route", "dry-run", "no-test", "wait"},
		run: func(ctx context.Context, in *invocation) (*patcher.Report, error) {
			return patcher.Apply(ctx, in.path, in.options)
		},
		print: (*printer).applied,
	},
	"status": {
		run: func(_ context.Context, in *invocation) (*patcher.Report, error) {
			return patcher.Status(in.path)
		},
		print: (*printer).status,
	},
	"test": {
		run: func(ctx context.Context, in *invocation) (*patcher.Report, error) {
			return patcher.Test(ctx, in.path, in.options)
		},
		print: (*printer).tested,
	},
	"restore": {
		flags: []string{"wait"},
		run: func(ctx context.Context, in *invocation) (*patcher.Report, error) {
			return patcher.Restore(ctx, in.path, in.options)
		},
		print: (*printer).restored,
	},
	"repack": {
		flags: []string{"output"},
		run: func(ctx context.Context, in *invocation) (*patcher.Report, error) {
			return patcher.Repack(ctx, in.path, in.output)
		},
		print: (*printer).repacked,
	},
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	in, err := parseArgs(args)
	stdout, stderr := &printer{os.Stdout, in.lang}, &printer{os.Stderr, in.lang}
	switch {
	case err != nil:
		return finish(in, nil, err, exitUsage)
	case in.version:
		fmt.Println("dsh-retry-five", programVersion())
		return exitOK
	case in.help || in.command == "":
		stdout.line(help)
		if len(args) == 0 && ownsConsole() {
			holdWindow(stdout)
		}
		return exitOK
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	endProgress := showProgress(stderr, &in.options)
	report, err := commands[in.command].run(ctx, in)
	endProgress()
	switch {
	case err != nil:
		return finish(in, report, err, exitRefused)
	case in.command == "status" && !report.Patched:
		return finish(in, report, nil, exitNotPatched)
	}
	return finish(in, report, nil, exitOK)
}

// finish prints a command's result, and returns code.
func finish(in *invocation, report *patcher.Report, err error, code int) int {
	refusal, refused := errors.AsType[*msg.Refusal](err)
	if in.json {
		printJSON(os.Stdout, in, report, refusal)
	} else if !refused {
		commands[in.command].print(&printer{os.Stdout, in.lang}, in, report)
	}
	if refused {
		// The two words stay English, for scripts that look for them.
		fmt.Fprintf(os.Stderr, "error: %s\nhint: %s\n", refusal.Cause.In(in.lang), refusal.Hint.In(in.lang))
	}
	return code
}

func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
