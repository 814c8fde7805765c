#include "diagnostics/inquiry.h"

#include "completion/operation.h"

struct inquiry {
    struct operation operation;
    struct request request;
};

static answerer_t answerers[TOPICS];

static void handle(struct incoming *message) {
    const uint64_t topic = message->header.arguments[0];
    if (topic < TOPICS && answerers[topic] != NULL) {
        answerers[topic](&message->header, message->header.arguments[1]);
    } else {
        cm_network_reply(&message->header, COMM_ERR_UNSUPPORTED, NULL, 0);
    }
}

void cm_inquiries_open(void) {
    cm_network_on(MESSAGE_INQUIRY, handle);
}

void cm_inquiries_on(enum topic topic, answerer_t answer) {
    answerers[topic] = answer;
}

static void answered(struct task *task) {
    struct inquiry *const inquiry = CONTAINER_OF(task, struct inquiry, operation.task);
    cm_operation_fail(&inquiry->operation, cm_network_result(&inquiry->request));
    cm_operation_finish(&inquiry->operation);
}

static void ask(struct task *task) {
    task->run = answered;
    cm_network_request(&CONTAINER_OF(task, struct inquiry, operation.task)->request);
}

comm_status_t cm_inquire(int32_t locale, enum topic topic, uint64_t argument,
                         struct buffer *answer) {
    struct inquiry inquiry = {
        .operation.task.run = ask,
        .request = {.message.header = {.type = MESSAGE_INQUIRY, .arguments = {topic, argument}},
                    .locale = locale,
                    .reply = *answer,
                    .then = &inquiry.operation.task}};
    const comm_status_t status = cm_operation_run(&inquiry.operation);
    answer->bytes = inquiry.request.reply_bytes;
    return status;
}
