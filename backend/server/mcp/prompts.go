package mcp

import (
	"context"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxTask = 16 << 10
	handIn  = " Then check diff for anything that does not belong, call request_apply with a short note, and tell me that it waits for my answer."
)

func (f *face) prompts() {
	for _, p := range []struct {
		name, title, text string
		takesTask         bool
	}{
		{"fix_tests", "Fix the failing tests",
			"Use the Draftbox tools. Call test, find the cause of each failure, and fix that cause without weakening any test. Repeat until test passes." + handIn, false},
		{"make_change", "Make a change on a draft",
			"Use the Draftbox tools for the task below. Read the code that it touches, make the change with tests for it, and run test and lint until they pass." + handIn, true},
		{"compare_approaches", "Try two approaches side by side",
			"Use the Draftbox tools for the task below. Think of two different approaches, call fork once for each, and carry each out in its own sandbox, with test. " +
				"Show me both diffs and say which you would take. Call request_apply only for the one that I choose.", true},
		{"review_changes", "Review the draft",
			"Use the Draftbox tools. Read all of diff, run test and lint, and tell me of faults, risks and stray files, the worst first. Change nothing.", false},
	} {
		prompt := &sdk.Prompt{Name: p.name, Title: p.title, Description: p.title + "."}
		if p.takesTask {
			prompt.Arguments = []*sdk.PromptArgument{{Name: "task", Description: "What is to be done.", Required: true}}
		}
		f.server.AddPrompt(prompt, func(_ context.Context, request *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			text := p.text
			if p.takesTask {
				task := strings.TrimSpace(request.Params.Arguments["task"])
				if task == "" || len(task) > maxTask {
					return nil, invalidParams("this prompt needs a task, of up to 16 KiB.", nil)
				}
				text += "\n\nTask: " + task
			}
			return &sdk.GetPromptResult{Description: prompt.Description, Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: text}}}}, nil
		})
	}
}
