//go:build linux && cgo && desktop

package webview

/*
#cgo pkg-config: gtk+-3.0 webkit2gtk-4.1
#include <locale.h>
#include <webkit2/webkit2.h>

static gboolean decide(WebKitWebView *view, WebKitPolicyDecision *decision, WebKitPolicyDecisionType type, gpointer data) {
	if (type == WEBKIT_POLICY_DECISION_TYPE_RESPONSE)
		return FALSE;
	WebKitNavigationAction *action = webkit_navigation_policy_decision_get_navigation_action(WEBKIT_NAVIGATION_POLICY_DECISION(decision));
	const char *uri = webkit_uri_request_get_uri(webkit_navigation_action_get_request(action));
	if (type == WEBKIT_POLICY_DECISION_TYPE_NAVIGATION_ACTION && g_str_has_prefix(uri, "wails://wails/"))
		return FALSE;
	g_printerr("draftbox-app: refused to leave the app's page\n");
	webkit_policy_decision_ignore(decision);
	return TRUE;
}

static void visit(GtkWidget *widget, gpointer data) {
	if (WEBKIT_IS_WEB_VIEW(widget)) {
		g_signal_connect(widget, "decide-policy", G_CALLBACK(decide), NULL);
		WebKitSettings *settings = webkit_web_view_get_settings(WEBKIT_WEB_VIEW(widget));
		webkit_settings_set_enable_write_console_messages_to_stdout(settings, g_getenv("DRAFTBOX_APP_CONSOLE") != NULL);
	} else if (GTK_IS_CONTAINER(widget)) {
		gtk_container_foreach(GTK_CONTAINER(widget), visit, NULL);
	}
}

static gboolean confine(gpointer data) {
	GList *windows = gtk_window_list_toplevels();
	for (GList *window = windows; window; window = window->next)
		visit(window->data, NULL);
	g_list_free(windows);
	// In C.UTF-8 navigator.language would be "C", which makes Intl throw.
	const char *locale = setlocale(LC_CTYPE, NULL);
	if (locale && g_str_has_prefix(locale, "C."))
		webkit_web_context_set_preferred_languages(webkit_web_context_get_default(), (const gchar *[]){"en-US", NULL});
	// F10 belongs to the program in the terminal.
	g_object_set(gtk_settings_get_default(), "gtk-menu-bar-accel", "<Control><Shift>F10", NULL);
	return G_SOURCE_REMOVE;
}

static void confine_soon(void) { g_idle_add_full(G_PRIORITY_HIGH, confine, NULL, NULL); }
*/
import "C"

// Confine keeps the webview from loading any page but the app's own. Call it
// before Wails runs: it acts as the main loop starts, before the page's first script.
func Confine() { C.confine_soon() }
