package cli

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jeandeaual/go-locale"
	"github.com/spf13/pflag"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// An invocation is a parsed command line.
type invocation struct {
	name    string // of the command, as typed
	command command
	path    string   // ROOT, or repack's IN
	paths   []string // all that follows the command
	output  string
	days    string // as typed
	minutes *int   // the patience to set, if any
	options patcher.Options
	lang    msg.Lang

	json, showHelp, showVersion bool

	version string
	// out takes the result, and log the progress and the errors.
	out, log *printer
}

var commonFlags = []string{"json", "lang", "node", "help", "version"}

// parseArgs returns an invocation even with an error, which is to be reported
// in its language and format.
func parseArgs(args []string) (*invocation, error) {
	in := &invocation{}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&in.json, "json", false, "")
	flags.BoolVarP(&in.showHelp, "help", "h", false, "")
	flags.BoolVar(&in.showVersion, "version", false, "")
	flags.StringVar(&in.options.Node, "node", "", "")
	flags.StringVar(&in.options.Home, "home", "", "")
	flags.BoolVar(&in.options.DryRun, "dry-run", false, "")
	flags.BoolVar(&in.options.NoTest, "no-test", false, "")
	flags.BoolVar(&in.options.Wait, "wait", false, "")
	flags.StringVarP(&in.output, "output", "o", "", "")
	flags.StringVar(&in.days, "days", strconv.Itoa(patcher.DefaultDays), "")
	lang := flags.String("lang", "", "")
	route := flags.String("route", string(patcher.Auto), "")

	err := flags.Parse(args)
	if err != nil {
		// Read on past the mistake, for a --lang or --json after it.
		flags.ParseErrorsAllowlist.UnknownFlags = true
		_ = flags.Parse(args)
	}
	in.options.Route = patcher.Route(strings.ToLower(*route))
	in.lang = language(*lang)
	if words := flags.Args(); len(words) > 0 {
		in.name = words[0]
		in.setPaths(words[1:])
	}
	if err != nil {
		return in, usage(describeFlagError(err))
	}
	if *lang != "" && !strings.HasPrefix(strings.ToLower(*lang), string(in.lang)) {
		return in, usage(msg.T("--lang takes en or zh, not %q", "--lang 只能是 en 或 zh，不能是 %q", *lang))
	}
	in.showHelp = in.showHelp || in.name == "help" || in.name == ""
	if in.showHelp || in.showVersion {
		return in, nil
	}
	return in, in.check(flags)
}

func (in *invocation) setPaths(words []string) {
	in.path, in.paths = "", rejoin(words)
	if len(in.paths) > 0 {
		in.path = in.paths[0]
	}
}

func (in *invocation) check(flags *pflag.FlagSet) (err error) {
	row := slices.IndexFunc(commands, func(c command) bool { return c.name == in.name })
	if row < 0 {
		return usage(msg.T("unknown command %q", "未知命令 %q", in.name))
	}
	in.command = commands[row]
	flags.Visit(func(flag *pflag.Flag) {
		if !slices.Contains(commonFlags, flag.Name) && !slices.Contains(in.command.flags, flag.Name) {
			err = usage(msg.T("%s does not take --%s", "%s 不接受 --%s", in.name, flag.Name))
		}
	})
	if err == nil && in.command.check != nil {
		err = in.command.check(in)
	}
	switch {
	case err != nil:
		return err
	case len(in.paths) > 1:
		return usage(msg.T("%s takes one path: put quotes around a path with spaces", "%s 只接受一个路径：带空格的路径请加引号", in.name))
	case len(in.paths) == 1 && in.path == "":
		// An unset variable in a script must not select the user's own install.
		return usage(msg.T("the path is empty", "路径为空"))
	case flags.Changed("home") && in.options.Home == "":
		return usage(msg.T("--home is empty", "--home 为空"))
	case !slices.Contains(patcher.Routes, in.options.Route):
		return usage(msg.T("--route takes auto, archive, files, hook, source or plugin, not %q",
			"--route 只能是 auto、archive、files、hook、source 或 plugin，不能是 %q", in.options.Route))
	}
	return nil
}

// inChineseQuotes matches a path that a shell would not know to be quoted.
var inChineseQuotes = regexp.MustCompile(`^(“[^”]*”|‘[^’]*’|「[^」]*」)$`)

// rejoin makes one word again of a path in Chinese quotes, which the shell has
// split at its spaces.
func rejoin(words []string) []string {
	if whole := strings.Join(words, " "); inChineseQuotes.MatchString(whole) {
		return []string{whole}
	}
	return words
}

// language returns the language asked for, else the system's.
func language(asked string) msg.Lang {
	if asked == "" {
		asked, _ = locale.GetLanguage()
	}
	if strings.HasPrefix(strings.ToLower(asked), string(msg.Chinese)) {
		return msg.Chinese
	}
	return msg.English
}

func describeFlagError(err error) msg.Text {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name := "--" + unknown.GetSpecifiedName()
		if shorts := unknown.GetSpecifiedShortnames(); shorts != "" {
			name = "-" + shorts
		}
		return msg.T("unknown flag %s", "未知选项 %s", name)
	}
	if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return msg.T("--%s needs a value", "--%s 需要一个值", bare.GetFlag().Name)
	}
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return msg.T("--%s takes true or false, not %q", "--%s 不接受值 %q", bad.GetFlag().Name, bad.GetValue())
	}
	return msg.Text{EN: err.Error(), ZH: "选项的写法有误"}
}

func usage(cause msg.Text) error {
	return msg.Refuse("usage", cause, msg.T("see dsh-retry-five --help", "请查看 dsh-retry-five --help"))
}
