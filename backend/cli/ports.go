package cli

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func portCommand() *cobra.Command {
	var asJSON, closing bool
	cmd := &cobra.Command{
		Use: "port NAME [[HOSTPORT:]PORT]", Short: "Reach a sandbox's server from the host, or list its ports", SuggestFor: []string{"ports", "forward", "expose"},
		Long: `Serve a sandbox's port on this computer's loopback, and print the URL. Without
PORT, list its ports.`,
		Example: "  draftbox port work 3000\n  draftbox port work 8080:3000\n  draftbox port work 3000 --close", ValidArgsFunction: completeSandbox,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errNoSandboxNamed(cmd)
			} else if len(args) > 2 || closing && len(args) < 2 {
				return usageError(cmd, "port takes a sandbox's name, and one port to forward or to close")
			}
			return nil
		},
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		if len(args) == 1 {
			return listPorts(ctx, manager, args[0], asJSON)
		}
		request, ok := parseForward(args[1])
		if !ok {
			return usageError(cmd, "give PORT or HOSTPORT:PORT, each from 1 to 65535")
		}
		if closing {
			return manager.CloseForward(ctx, args[0], request.Port)
		}
		port, err := manager.Forward(ctx, args[0], request)
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(port)
		}
		if !port.Listening {
			say(os.Stderr, "nothing listens on port %d yet; the address works once something does", port.Port)
		}
		return printLine(port.URL)
	})
	cmd.Flags().BoolVar(&closing, "close", false, "end the forward and its connections")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func parseForward(text string) (request api.Forward, ok bool) {
	parts := strings.Split(strings.TrimSuffix(strings.ToLower(text), "/tcp"), ":")
	for _, part := range parts {
		port, err := strconv.ParseUint(strings.TrimSpace(part), 10, 16)
		if err != nil || port == 0 {
			return request, false
		}
		request = api.Forward{HostPort: request.Port, Port: int(port)}
	}
	return request, len(parts) <= 2
}

func listPorts(ctx context.Context, manager *client.Client, name string, asJSON bool) error {
	ports, err := manager.Ports(ctx, name)
	if err != nil {
		return err
	}
	return printList(ports, asJSON, "nothing listens, and nothing is forwarded", []string{"PORT", "LISTENING", "URL", "PAGE"}, func(p api.Port) []string {
		listening := "no"
		if p.Listening {
			listening = "yes"
		}
		return []string{strconv.Itoa(p.Port), listening, cmp.Or(p.URL, p.Problem, "-"), cmp.Or(p.PageURL, "-")}
	})
}
