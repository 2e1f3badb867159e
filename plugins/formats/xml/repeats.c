#include "repeats.h"

struct Repeats {
    GMutex mutex;
    GHashTable *forms; /* of each path, by the address of its parent's form and its own name */
};

static void *repeats_new(G_GNUC_UNUSED void *data, G_GNUC_UNUSED WeirError **error)
{
    Repeats *repeats = g_new0(Repeats, 1);
    g_mutex_init(&repeats->mutex);
    repeats->forms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return repeats;
}

static void repeats_free(void *self)
{
    Repeats *repeats = self;
    g_hash_table_unref(repeats->forms);
    g_mutex_clear(&repeats->mutex);
    g_free(repeats);
}

Repeats *repeats_of_source(WeirContext *context)
{
    g_autofree char *key = g_strdup_printf("xml repeats of %p", (void *)context);
    return weir_shared(context, key, repeats_new, NULL, repeats_free, NULL);
}

static NodeForm *source_form(Repeats *repeats, Node *node)
{
    if (node->source_form || !node->parent)
        return node->source_form;
    g_autofree char *key = g_strdup_printf("%p %s%s", (void *)source_form(repeats, node->parent),
                                           node->is_attribute ? "@" : "", node->name);
    node->source_form = g_hash_table_lookup(repeats->forms, key);
    if (!node->source_form) {
        node->source_form = g_new0(NodeForm, 1);
        g_hash_table_insert(repeats->forms, g_steal_pointer(&key), node->source_form);
    }
    return node->source_form;
}

bool repeats_is_list(Repeats *repeats, Node *node, const Node **overturned)
{
    NodeForm seen = node->most > 1 ? FORM_LIST : FORM_SINGLE;
    if (node->form < seen) {
        g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&repeats->mutex);
        NodeForm *form = source_form(repeats, node);
        if (*form == FORM_SINGLE && seen == FORM_LIST)
            *overturned = node;
        node->form = *form = MAX(*form, seen);
    }
    return node->form == FORM_LIST;
}
