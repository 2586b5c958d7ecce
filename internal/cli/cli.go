// Package cli is the command line of dsh-retry-five. Each row of [commands]
// says all there is to say about one command; the rest of the package serves
// every row alike.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"dsh-retry-five/patcher/msg"
)

// The exit codes.
const (
	exitOK         = 0
	exitRefused    = 1
	exitUsage      = 2
	exitNotPatched = 3
)

// Run carries out a command line, and returns the exit code. An empty version
// stands for the module's.
func Run(args []string, version string) int {
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, info.Main.Version)
	}
	// This is no cap. Beside a large archive's header, garbage is collected sooner.
	debug.SetMemoryLimit(90 << 20)
	// A closed pipe is then a failed write. By default it kills the program,
	// with its lock and its temporary folder in place.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	in, err := parseArgs(fromDesktop(args))
	stdout := bufio.NewWriter(os.Stdout) // keeps the first error for Flush
	in.version, in.out, in.log = version, &printer{stdout, in.lang}, &printer{os.Stderr, in.lang}

	var report result
	code := exitOK
	switch {
	case err != nil:
		code = exitUsage
	case in.showVersion:
		fmt.Fprintln(stdout, "dsh-retry-five", version)
	case in.showHelp:
		in.out.help()
	default:
		report, code, err = in.execute()
	}

	refusal, refused := errors.AsType[*msg.Refusal](err)
	if in.json && (refused || report != result{}) {
		in.printJSON(report, refusal)
	}
	if err := stdout.Flush(); err != nil {
		in.log.refusal(errOutput(err, report))
		code = exitRefused
	}
	if refused {
		in.log.refusal(refusal)
	}
	return code
}

// execute runs the command, and prints its report unless that is to be JSON.
func (in *invocation) execute() (report result, code int, err error) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()

	endProgress := showProgress(in.log, &in.options)
	report, err = in.command.run(ctx, in)
	endProgress()
	if err != nil {
		return report, exitRefused, err
	}
	if !in.json && in.command.text != nil {
		in.command.text(in.out, in, report)
	}
	if in.command.exit != nil {
		code = in.command.exit(report)
	}
	return report, code, nil
}

// errOutput is the one refusal that can follow a change, so it says if it did.
func errOutput(err error, report result) *msg.Refusal {
	hint := msg.T("nothing was changed; send the output somewhere else", "未做任何改动；请把输出改到别处")
	if report.Report != nil && report.Changed || report.Patience != nil && report.Patience.Changed {
		hint = msg.T("the command did its work, and only its report is lost", "命令本身已经完成，只是报告没能输出")
	}
	cause := msg.T("cannot write to standard output: %v", "无法写入标准输出：%v", cmp.Or(errors.Unwrap(err), err))
	return &msg.Refusal{Code: "io", Cause: cause, Hint: hint}
}
