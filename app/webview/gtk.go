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
	// A sandbox's file is saved, and never shown as a page.
	if (g_str_has_prefix(uri, "blob:wails://wails/")) {
		webkit_policy_decision_download(decision);
		return TRUE;
	}
	g_printerr("draftbox-app: refused to leave the app's page\n");
	webkit_policy_decision_ignore(decision);
	return TRUE;
}

static gboolean ask_where(WebKitDownload *download, gchar *name, gpointer data) {
	GtkWindow *parent = GTK_WINDOW(gtk_widget_get_toplevel(data));
	GtkFileChooserNative *dialog = gtk_file_chooser_native_new("Save the file", parent, GTK_FILE_CHOOSER_ACTION_SAVE, NULL, NULL);
	GtkFileChooser *chooser = GTK_FILE_CHOOSER(dialog);
	const char *folder = g_get_user_special_dir(G_USER_DIRECTORY_DOWNLOAD);
	gtk_file_chooser_set_current_folder(chooser, folder ? folder : g_get_home_dir());
	gtk_file_chooser_set_current_name(chooser, name);
	gtk_file_chooser_set_do_overwrite_confirmation(chooser, TRUE);
	char *uri = gtk_native_dialog_run(GTK_NATIVE_DIALOG(dialog)) == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_uri(chooser) : NULL;
	if (uri) {
		webkit_download_set_allow_overwrite(download, TRUE);
		webkit_download_set_destination(download, uri);
	} else {
		webkit_download_cancel(download);
	}
	g_free(uri);
	g_object_unref(dialog);
	return TRUE;
}

static void download_started(WebKitWebContext *context, WebKitDownload *download, gpointer view) {
	g_signal_connect(download, "decide-destination", G_CALLBACK(ask_where), view);
}

static void visit(GtkWidget *widget, gpointer data) {
	if (WEBKIT_IS_WEB_VIEW(widget)) {
		g_signal_connect(widget, "decide-policy", G_CALLBACK(decide), NULL);
		g_signal_connect(webkit_web_context_get_default(), "download-started", G_CALLBACK(download_started), widget);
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
