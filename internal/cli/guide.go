package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"dsh-retry-five/internal/guide"
	"dsh-retry-five/patcher/msg"
)

// attended reports whether a person can be asked.
func attended() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }

// fromDesktop returns the command line that a double click stands for, or a
// folder dropped on the program. It leaves any other as it is.
func fromDesktop(args []string) []string {
	if (len(args) == 0 || filepath.IsAbs(args[0])) && attended() && ownsConsole() {
		return append([]string{"guide"}, args[:min(1, len(args))]...)
	}
	return args
}

func checkGuide(in *invocation) error {
	if in.json || !attended() {
		return usage(msg.T("guide asks questions, so it needs a terminal and takes no --json; in a script use apply",
			"guide 需要提问，只能在终端中运行，也不接受 --json；脚本中请用 apply"))
	}
	return nil
}

// errTold is a failure that the command has reported in its own way.
var errTold = errors.New("already reported")

func runGuide(ctx context.Context, in *invocation) (result, error) {
	opts := guide.Options{Root: in.path, Node: in.options.Node, Home: in.options.Home, Version: in.version, Lang: in.lang, OwnWindow: ownsConsole()}
	if guide.Run(ctx, opts) {
		return result{}, nil
	}
	return result{}, errTold
}
