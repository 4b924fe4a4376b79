/* An open62541 server on loopback. Arguments: its port, the longest queue that it grants,
 * and its nodes' shortest sampling interval. They are computed when read, so at 0 it never looks at them.
 * Like a small controller it allows one subscription, and its values have no time of their own.
 * A line "wave N" or "oil N" on standard input changes that node. It ends with its input. */
#include <open62541/server.h>
#include <open62541/server_config_default.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAMPLES 100

static UA_Float wave[SAMPLES];
static UA_Double oil = 40;

static UA_StatusCode read_node(UA_Server *server, const UA_NodeId *session, void *session_context,
                               const UA_NodeId *node, void *held, UA_Boolean wants_time,
                               const UA_NumericRange *range, UA_DataValue *value) {
    value->hasValue = true;
    if (held == wave)
        return UA_Variant_setArrayCopy(&value->value, wave, SAMPLES, &UA_TYPES[UA_TYPES_FLOAT]);
    return UA_Variant_setScalarCopy(&value->value, &oil, &UA_TYPES[UA_TYPES_DOUBLE]);
}

static void add_node(UA_Server *server, char *name, void *held, double interval_ms) {
    UA_DataSource source = {read_node, NULL};
    UA_VariableAttributes attributes = UA_VariableAttributes_default;
    attributes.minimumSamplingInterval = interval_ms;
    UA_Server_addDataSourceVariableNode(
        server, UA_NODEID_STRING(1, name), UA_NODEID_NUMERIC(0, UA_NS0ID_OBJECTSFOLDER),
        UA_NODEID_NUMERIC(0, UA_NS0ID_ORGANIZES), UA_QUALIFIEDNAME(1, name),
        UA_NODEID_NUMERIC(0, UA_NS0ID_BASEDATAVARIABLETYPE), attributes, source, held, NULL);
}

int main(int count, char **arguments) {
    char url[64], name[8];
    double number;
    UA_Server *server = UA_Server_new();
    UA_ServerConfig *config = UA_Server_getConfig(server);
    snprintf(url, sizeof url, "opc.tcp://127.0.0.1:%s", arguments[1]);
    config->serverUrls[0] = UA_STRING_ALLOC(url);
    config->queueSizeLimits.max = atoi(arguments[2]);
    config->maxSubscriptions = 1;
    add_node(server, "wave", wave, atof(arguments[3]));
    add_node(server, "oil", &oil, atof(arguments[3]));
    UA_Server_run_startup(server);

    struct pollfd input = {0, POLLIN, 0};
    setvbuf(stdin, NULL, _IONBF, 0);
    for (;;) {
        UA_Server_run_iterate(server, false);
        if (poll(&input, 1, 2) < 1)
            continue;
        if (scanf("%7s %lf%*c", name, &number) != 2)
            return 0;
        if (strcmp(name, "oil") == 0)
            oil = number;
        else
            for (int index = 0; index < SAMPLES; index++)
                wave[index] = number + index % 2;
    }
}
