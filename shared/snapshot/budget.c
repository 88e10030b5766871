#include "snapshot/budget.h"

void budget_admit(struct budget *budget, struct resident *resident,
                  void (*evict)(struct resident *resident)) {
    resident->link = (GList){.data = resident};
    resident->evict = evict;
    g_queue_push_tail_link(&budget->residents, &resident->link);
}

void budget_dismiss(struct budget *budget, struct resident *resident) {
    g_queue_unlink(&budget->residents, &resident->link);
}

void budget_spend(struct budget *budget, size_t size) {
    budget->used += size;
    for (size_t looks = 2 * (size_t)budget->residents.length;
         looks > 0 && budget->used > budget->limit && budget->residents.head; looks--) {
        struct resident *resident = budget->residents.head->data;
        if (resident->pins > 0 || resident->used) {
            resident->used = false;
            g_queue_push_tail_link(&budget->residents, g_queue_pop_head_link(&budget->residents));
        } else {
            resident->evict(resident);
        }
    }
}
